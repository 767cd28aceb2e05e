"""One file of cases for each area. Every file here is loaded."""
