"""MRI phenotypes, adapted to unlabelled scans of another sequence (Zhong et al. 2023)."""
