import i18next from 'i18next';

const resources = {
  en: {
    translation: {
      place_ordinal_one: '{{count}}st',
      place_ordinal_two: '{{count}}nd',
      place_ordinal_other: '{{count}}th',
      bill: '{{names, list}} owe {{total, currency(EUR)}} {{when, relativetime}}',
    },
  },
  pl: {
    translation: { file_one: '{{count}} plik', file_few: '{{count}} pliki', file_many: '{{count}} plików' },
  },
};

export async function answer() {
  const t = await i18next.createInstance().init({ lng: 'pl', fallbackLng: 'en', resources });
  return [
    [1, 2, 5, 12, 22].map((count) => t('file', { count })),
    [1, 11, 22].map((count) => t('place', { count, ordinal: true, lng: 'en' })),
    t('bill', { names: ['Ann', 'Bo', 'Cy'], total: 12345.5, when: -3 }),
  ];
}

const early = await answer();

export const atTopLevel = () => early;
