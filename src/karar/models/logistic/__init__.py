"""Binary, multinomial and ordinal regression: one Newton loop, a likelihood and a penalty."""
