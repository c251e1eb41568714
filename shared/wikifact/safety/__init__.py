"""What is removed from input before it is stored or judged."""
