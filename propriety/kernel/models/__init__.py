"""Rules about models: priors, likelihoods and designs, with certificates that are checked exactly.

The modules here hold the rules. They compute with `enclosure` (ranges), `algebra` (exact forms) and `growth` (orders).
A value that does not vary need not be finite: left-out data may make it infinite or undefined.
"""
