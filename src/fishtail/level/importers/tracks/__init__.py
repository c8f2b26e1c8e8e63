"""Centre lines, from tables, maps and logs."""
