alter table parcels rename to shipments;
alter table shipments add column wrong_codes integer not null default 0;
