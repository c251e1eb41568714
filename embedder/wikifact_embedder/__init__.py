"""The embedding and reranking service."""
