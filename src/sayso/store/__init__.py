"""Tables, migrations, queries and the writer: the only SQL."""
