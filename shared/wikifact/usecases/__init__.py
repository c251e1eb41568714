"""What a caller can do, as functions of (context, wiki, input), in one module for each noun."""
