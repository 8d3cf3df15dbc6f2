"""Running trials and judging each one."""
