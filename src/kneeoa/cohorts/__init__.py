"""Clinical definitions, attrition, matching and splits."""
