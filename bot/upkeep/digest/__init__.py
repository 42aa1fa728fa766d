"""Which memories a person should look at again, and why."""
