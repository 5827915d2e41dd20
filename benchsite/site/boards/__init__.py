"""The site's leaderboards: their tables, the flat records behind those, and their downloads."""
