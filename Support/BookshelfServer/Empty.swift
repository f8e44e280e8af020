// Keeps the target buildable until its first source file replaces this one.
