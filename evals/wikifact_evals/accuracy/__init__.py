"""How often the judge is right: question by question, and through the whole stack."""
