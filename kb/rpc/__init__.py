"""Operations called by name, with JSON in and JSON out, and the HTTP that carries them."""
