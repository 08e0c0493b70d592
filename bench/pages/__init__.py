"""Turns measured figures into tables and charts. Nothing here measures, or depends on the machine that it runs on."""
