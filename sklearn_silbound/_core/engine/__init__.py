"""Chunks, memory, threads, joblib and progress. It knows no silhouette mathematics."""
