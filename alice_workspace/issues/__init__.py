"""Issue files: `.alice/issues/<id>.md` in each workspace. Agents write them, so nothing in them is trusted."""
