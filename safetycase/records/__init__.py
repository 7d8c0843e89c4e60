"""What is kept on disk beside a case or an experiment."""
