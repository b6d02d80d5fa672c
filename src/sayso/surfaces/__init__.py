"""The places where a person sees cards and answers them."""
