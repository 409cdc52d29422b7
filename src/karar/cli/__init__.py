"""The command line. Numerical libraries are imported inside commands, so help is instant."""
