"""`sayso-hook HOST`: one flow for every host. It runs on each tool call, so it imports little."""
