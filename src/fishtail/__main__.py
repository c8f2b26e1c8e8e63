from fishtail.cli.main import main

main()
