"""Running trials and checking each one."""
