create table parcels (
    id bigint generated always as identity primary key,
    phone text not null,
    pickup_code text not null
);
