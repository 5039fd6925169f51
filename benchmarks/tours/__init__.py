"""Requests that change something, or need something done first, in an order that lets them."""
