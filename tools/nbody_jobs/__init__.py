"""nbody-submit, whose jobs nbody-scaling uses too. Needs only Python 3.6 and its own library."""
