"""The selection stage."""
