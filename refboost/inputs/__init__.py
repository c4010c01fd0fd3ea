"""Users' data into arrays. Everything is validated here, once, and trusted from then on."""
