"""Two small pygame games. They use only public names, so you can copy this folder to start your own."""
