"""From stored runs to numbers: evaluating, scored runs, comparisons and audits."""
