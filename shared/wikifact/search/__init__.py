"""Hybrid search: keyword ranking fused with vectors."""
