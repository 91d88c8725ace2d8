"""SDV's copula and three networks."""
