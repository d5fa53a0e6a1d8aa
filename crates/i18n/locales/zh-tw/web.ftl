### The web pages.
