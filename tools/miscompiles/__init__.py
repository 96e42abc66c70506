"""Generates well-defined C# programs, compares brisk with dotnet on them, and reduces a difference."""
