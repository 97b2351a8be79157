"""Pure: the files of Paddock, Pinard and maiden, read as Trigger specs."""
