"""What is coded: studies, members, codebooks, narratives and runs."""
