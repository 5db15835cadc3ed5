"""Joint shape (JS2) plus a tiny texture network (Bayramoglu et al., MIUA 2020)."""
