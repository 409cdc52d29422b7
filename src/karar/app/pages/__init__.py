"""Each function answers one address: it shows a page, or changes the study and goes back to one."""
