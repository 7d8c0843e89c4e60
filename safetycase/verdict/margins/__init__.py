"""How much room each requirement has, and how that has changed. No verdict rests on anything here."""
