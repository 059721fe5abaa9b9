"""The program behind `sheaf analyze`, which parses the command line and then becomes this one."""
