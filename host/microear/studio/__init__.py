"""The training studio: a local web page over one folder of takes."""
