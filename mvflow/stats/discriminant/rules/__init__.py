"""One module per rule, named as users name it, with its class as `RULE`."""
