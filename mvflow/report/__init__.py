"""The HTML report: what a section is made of, and the page that assembles the stages' sections."""
