"""Sheets of prompts or responses, and the fixtures and runs that are made from them."""
