"""The window around the pages: its menus, steps and files."""
