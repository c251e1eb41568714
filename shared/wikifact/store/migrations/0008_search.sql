-- A vector of more than about 490 dimensions would be kept out of line, which slows an exact scan.
ALTER TABLE vectors ALTER embedding SET STORAGE MAIN;
ALTER TABLE gaps ALTER embedding SET STORAGE MAIN;
