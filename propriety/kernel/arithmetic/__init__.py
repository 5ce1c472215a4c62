"""What `Context` decides inequalities with: signs, linear elimination, balls, and z3. There are no rules here."""
