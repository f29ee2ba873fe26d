"""What each family of boards needs: its files, their size, and a way to install them."""
