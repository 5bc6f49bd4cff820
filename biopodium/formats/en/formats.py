"""The admin writes times as the site does."""

DATETIME_FORMAT = "j M Y, H:i T"
