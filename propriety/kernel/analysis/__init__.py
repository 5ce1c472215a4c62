"""What rules compute with under hypotheses: domains, derivatives and rewriting. There are no rules here."""
